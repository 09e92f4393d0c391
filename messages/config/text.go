package config

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
)

// ToUTF8 undoes what editors on Windows do to a file: a byte order mark, and UTF-16.
func ToUTF8(raw []byte) []byte {
	var order binary.ByteOrder
	switch {
	case bytes.HasPrefix(raw, []byte{0xff, 0xfe}):
		order = binary.LittleEndian
	case bytes.HasPrefix(raw, []byte{0xfe, 0xff}):
		order = binary.BigEndian
	default:
		return bytes.TrimPrefix(raw, []byte("\ufeff"))
	}
	units := make([]uint16, len(raw)/2-1)
	for i := range units {
		units[i] = order.Uint16(raw[2+2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}
