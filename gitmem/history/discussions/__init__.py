"""Quote a forge's discussions as evidence on a change. Start reading at `finder`."""
