"""Reading existing chats from files, whatever wrote or re-saved them."""
