"""The pages and requests, one module for each part of the app."""
