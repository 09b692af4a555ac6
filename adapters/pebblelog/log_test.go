package pebblelog_test

import (
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/adapters/pebblelog"
	"github.com/kurirhq/kurir/commands/journal"
	"github.com/kurirhq/kurir/commands/journal/logtest"
)

func open(t *testing.T, fs vfs.FS, dir string) *pebblelog.Log {
	log, err := pebblelog.Open(fs, dir, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	return log
}

func conform(t *testing.T, disk func() (fs vfs.FS, dir string), restart func(vfs.FS) vfs.FS) {
	logtest.Run(t, func(t *testing.T) (journal.Log, func() journal.Log) {
		fs, dir := disk()
		log := open(t, fs, dir)
		t.Cleanup(func() { require.NoError(t, log.Close()) })
		return log, func() journal.Log {
			fs = restart(fs)
			require.NoError(t, log.Close())
			log = open(t, fs, dir)
			return log
		}
	})
}

func TestConformsOnDisk(t *testing.T) {
	conform(t, func() (vfs.FS, string) { return vfs.Default, t.TempDir() }, func(fs vfs.FS) vfs.FS { return fs })
}

func TestConformsThroughPowerLoss(t *testing.T) {
	conform(t,
		func() (vfs.FS, string) { return vfs.NewCrashableMem(), "log" },
		func(fs vfs.FS) vfs.FS { return fs.(*vfs.MemFS).CrashClone(vfs.CrashCloneCfg{}) },
	)
}

type smallDisk struct {
	vfs.FS
	free atomic.Uint64
}

func (d *smallDisk) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{AvailBytes: d.free.Load(), TotalBytes: 1 << 40}, nil
}

func TestAFullDiskRefusesAppendsUntilThereIsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := &smallDisk{FS: vfs.NewMem()}
		log := open(t, disk, "log")
		defer func() { require.NoError(t, log.Close()) }()
		a := journal.Append{Stream: "s", Records: []journal.Record{{Type: "Note"}}}

		require.ErrorContains(t, log.Append(t.Context(), a), "the disk has 0 MiB free")
		disk.free.Store(1 << 30)
		time.Sleep(time.Second)
		require.NoError(t, log.Append(t.Context(), a))
	})
}
