"""What any program needs: processes, safe writes, locations, progress, text and arrays."""
