"""IRIs and namespaces, which every layer from the readers up needs."""
