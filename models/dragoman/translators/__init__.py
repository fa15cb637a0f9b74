"""The ways to translate a sentence. `interface.py` says what each must do."""
