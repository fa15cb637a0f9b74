"""The HTTP load generator. It aims only at loopback, and every run ends by itself."""
