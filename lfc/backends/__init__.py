"""What runs a model: transformers, vLLM or a server, in this process or on a Ray cluster."""
