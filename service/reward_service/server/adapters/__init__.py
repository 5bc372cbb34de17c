"""Routes that speak other trainers' protocols. They only translate: scoring is the engine's."""
