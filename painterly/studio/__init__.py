"""Light on an object: worked out for spheres and silhouettes, and traced by Mitsuba for meshes."""
