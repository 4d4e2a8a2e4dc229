"""The dataset factory: meshes in, captioned paintings and their edge maps out."""
