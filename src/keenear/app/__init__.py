"""The local web app: a picture test for the child, a note for the parent, and a caseload."""
