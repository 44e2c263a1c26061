"""XSDs and sample documents, as one small content model."""
