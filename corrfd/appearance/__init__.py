"""What a person looks like, for telling apart the people of one video. Nothing here is ever saved."""
