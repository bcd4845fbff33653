"""From faces to tracks: online MOSSE filters, and the identities that they carry."""
