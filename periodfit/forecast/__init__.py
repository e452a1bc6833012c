"""What all models share: protocol, registry, rolling origins, bands, alerts and batches."""
