"""Fine-tuning a model until it answers logically."""
