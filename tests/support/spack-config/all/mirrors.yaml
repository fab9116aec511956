mirrors:: {}
