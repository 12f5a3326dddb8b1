"""The experiments of Dutt, Lokhov, Vuffray and Misra (ICML 2021)."""
