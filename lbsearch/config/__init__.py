"""What users type: notation, options and the study file. Each is parsed here, once."""
