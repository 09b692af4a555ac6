package engine

import (
	"errors"
	"os"

	"github.com/ebitengine/purego"
)

// When an exception escapes a connection's thread, a ClickHouse server logs it.
// The library, never meant to listen, aborts instead: one mistyped password or
// reset connection ends the engine. No setting or exported symbol changes that.
//
// Such exceptions all reach the three overloads of Poco::ErrorHandler::handle.
// Here they are in the pinned linux/amd64 build. For a new pin, provoke the
// abort under gdb: they are what TCPServerConnection::start calls, side by side.
var errorHandlers = []struct {
	address  int64
	prologue string
}{
	{0x1c8f99c0, "\x53\x48\x83\xec\x10\x48\x89\xfb\x48\x8d\x35\xe1\xdd\x06\x06"},
	{0x1c8f9a40, "\x53\x48\x83\xec\x10\x48\x89\xfb\x48\x8d\x35\x61\xdd\x06\x06"},
	{0x1c8f9ac0, "\x53\x48\x83\xec\x10\x48\x8d\x35\xe4\xdc\x06\x06"},
}

const (
	entryAddress = 0xf211700 // Of chdb_query_cmdline in that build, as `nm -D` prints it.
	ret          = "\xc3"
)

// surviveBadClients makes those handlers return at once, in this process's
// memory only. It leaves any other build untouched.
func surviveBadClients(library uintptr) error {
	entry, err := purego.Dlsym(library, "chdb_query_cmdline")
	if err != nil {
		return err
	}
	memory, err := os.OpenFile("/proc/self/mem", os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer memory.Close()

	base := int64(entry) - entryAddress
	for _, h := range errorHandlers {
		found := make([]byte, len(h.prologue))
		if _, err := memory.ReadAt(found, base+h.address); err != nil || string(found) != h.prologue {
			return errors.New("the library is not the pinned build")
		}
	}
	for _, h := range errorHandlers {
		if _, err := memory.WriteAt([]byte(ret), base+h.address); err != nil {
			return err
		}
	}
	return nil
}
