"""What any program needs: errors, units, progress, threads and safe files. No science."""
