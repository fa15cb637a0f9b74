"""The Ray Serve application: a gateway deployment, and one deployment for each model."""
