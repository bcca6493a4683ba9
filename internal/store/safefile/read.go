package safefile

import (
	"fmt"
	"os"
)

// Read returns the bytes of a regular file, unless it has more than limit of them, which is a whole number of MB.
func Read(path string, limit int64) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular(): // opening a named pipe would wait for a writer
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s is larger than the limit of %d MB", path, limit>>20)
	}
	return os.ReadFile(path)
}
