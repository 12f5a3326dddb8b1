"""One search for spike trains in a tree of arrays, shared by HDF5, MATLAB, npz and Python."""
