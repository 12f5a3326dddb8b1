"""The kinetic Ising model, its Glauber dynamics, and planted networks."""
