"""Reading patches and placing their hunks. Nothing here touches a file."""
