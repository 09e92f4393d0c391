package disk

import (
	"errors"
	"os"
	"time"
)

// NoWait is nothing here.
const NoWait = 0

// Lock fails: WebAssembly reads settings from its host, and shares no file.
func Lock(*os.File, time.Duration) error { return errors.ErrUnsupported }
