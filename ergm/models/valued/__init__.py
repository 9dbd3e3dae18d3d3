"""What models of valued ties need beyond binary ones."""
