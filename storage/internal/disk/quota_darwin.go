package disk

// quotaIn finds none. APFS has quotas only for whole volumes, and those show as free space.
func quotaIn(string) quota { return quota{} }
