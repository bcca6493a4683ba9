package watch

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"
)

// IsServed reports whether any process listens on a TCP port.
func IsServed(port uint16) bool { return len(listeningOn(port)) > 0 }

// listeningOn returns the sockets on a TCP port, as the links of their descriptors name them.
func listeningOn(port uint16) (sockets []string) {
	const address, state, inode, listening = 1, 3, 9, "0A"
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		file, err := os.Open(table)
		if err != nil {
			continue
		}
		lines := bufio.NewScanner(file)
		lines.Scan() // the heading
		for lines.Scan() {
			fields := strings.Fields(lines.Text())
			if len(fields) <= inode || fields[state] != listening { // those come first
				break
			}
			if strings.HasSuffix(fields[address], fmt.Sprintf(":%04X", port)) {
				sockets = append(sockets, "socket:["+fields[inode]+"]")
			}
		}
		_ = errors.Join(lines.Err(), file.Close()) // a server that is not found cannot be reached
	}
	return sockets
}
