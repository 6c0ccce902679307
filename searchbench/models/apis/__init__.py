"""One class for each model API, which builds its requests and reads its replies."""
