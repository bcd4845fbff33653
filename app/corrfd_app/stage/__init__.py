"""The stage: full-screen scenes for a live demonstration."""
