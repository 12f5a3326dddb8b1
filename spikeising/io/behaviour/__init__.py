"""`--covariates`: signals from a table, an NWB series or Python objects, and what kind each is."""
