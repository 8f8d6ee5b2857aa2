"""What every chapter needs: input checks, seeding, progress, the palette and drawing aids."""
