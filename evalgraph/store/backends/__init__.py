"""The places where a store can live. Each implements `store.interface`."""
