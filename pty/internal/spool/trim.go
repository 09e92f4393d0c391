package spool

import (
	"encoding/binary"
	"errors"
	"os"
)

const (
	// Trimmed is the most that is left of a spool after Trim.
	Trimmed = 16 << 10

	endsSuffix = ".ends"
)

// Trim keeps only the two ends of a spool that is no longer written.
func Trim(path string) error {
	r, err := Open(path)
	if err != nil {
		return err
	}
	defer r.Close()
	const half = Trimmed / 2
	ends := make([]byte, Trimmed, Trimmed+8)
	if _, err := r.ReadAt(ends[:half], 0); err != nil {
		return err
	} else if _, err := r.ReadAt(ends[half:], r.size-half); err != nil {
		return err
	}
	// Until the spool is removed, readers do not look at this file.
	if err := os.WriteFile(path+endsSuffix, binary.BigEndian.AppendUint64(ends, uint64(r.size)), 0o600); err != nil {
		return err
	}
	err = os.Remove(path)
	_ = os.Remove(path + sizeSuffix) // most have none
	return err
}

func openTrimmed(path string) (*Reader, error) {
	file, err := os.Open(path + endsSuffix)
	if errors.Is(err, os.ErrNotExist) {
		return &Reader{}, nil
	} else if err != nil {
		return nil, err
	}
	var size [8]byte
	if _, err := file.ReadAt(size[:], Trimmed); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	r := &Reader{file: file, size: int64(binary.BigEndian.Uint64(size[:]))}
	r.shape = shape{head: Trimmed / 2, ring: Trimmed / 2, ringFrom: r.size - Trimmed/2}
	r.gapTo = r.ringFrom
	return r, nil
}
