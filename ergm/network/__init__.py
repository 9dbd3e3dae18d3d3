"""Networks in and out, sample spaces, and the graph that compiled code works on."""
