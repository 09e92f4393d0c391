//go:build !faults

package keeper

func clientVersion() int { return protocolVersion }
