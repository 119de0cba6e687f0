"""What users write: options, study files, and the notation of values."""
