"""Chains, starts and candidate phases for valued ties."""
