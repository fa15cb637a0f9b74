"""A glossary's terms: where a source has them, and which forms of them a translation may have."""
