package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

func temporaryPath(path, operation string) string {
	return filepath.Join(filepath.Dir(path), ".fx-"+operation+".tmp")
}

// overwrite gives a file new content and keeps its mode and owner. Existing is nil
// for a new file. The content goes through a temporary file, so a crash leaves
// either version and never half of one.
func overwrite(path string, existing fs.FileInfo, content, operation string) error {
	if existing == nil {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		return viaTemporary(path, nil, content, operation)
	}
	// Renaming would get past a file that was made read-only.
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if stat, _ := existing.Sys().(*syscall.Stat_t); stat == nil || stat.Nlink <= 1 {
		if err := viaTemporary(path, existing, content, operation); !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EBUSY) {
			return errors.Join(err, file.Close())
		}
	}
	// A file with other names, with another owner, in a read-only folder or mounted
	// by itself can only be changed in place. Its old content is in the journal.
	_, err = file.WriteString(content)
	if err == nil {
		err = errors.Join(file.Truncate(int64(len(content))), file.Sync())
	}
	return errors.Join(err, file.Close())
}

func viaTemporary(path string, existing fs.FileInfo, content, operation string) error {
	mode := fs.FileMode(0o666) // less the umask
	if existing != nil {
		mode = 0o600
	}
	file, err := os.OpenFile(temporaryPath(path, operation), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err == nil && existing != nil {
		if stat, _ := existing.Sys().(*syscall.Stat_t); stat != nil {
			err = file.Chown(int(stat.Uid), int(stat.Gid))
		}
		err = errors.Join(err, file.Chmod(existing.Mode()))
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}
