"""Makes a translation use a glossary's terms, in the forms that its grammar needs."""
