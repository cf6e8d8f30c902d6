"""Every Eval Ever's records, which are also the way in for HELM."""
