package commands

import (
	"github.com/kurirhq/kurir/commands/journal"
	"github.com/kurirhq/kurir/domain"
)

// LogForExport returns the log to a caller who may copy all of it. Any node can read every partition.
func (s *Service) LogForExport(caller domain.Caller) (journal.Log, error) {
	if err := caller.May(domain.Administer); err != nil {
		return nil, err
	}
	return s.cfg.Log, nil
}
