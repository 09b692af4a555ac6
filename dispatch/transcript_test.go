package dispatch_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/domain"
)

// TestTranscripts plays the life of one delivery from each file in testdata. A
// line is a step, or after "=>" what was sent since the last such line, and how
// the delivery then stands. Every jitter is one half.
func TestTranscripts(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			story(t, 64, func(t *testing.T, r *rig) {
				p := &player{rig: r, rc: r.receiver("acme", domain.EndpointPatch{RetryStatuses: domain.To([]int{404})}, status(200))}
				for n, line := range strings.Split(string(text), "\n") {
					if want, ok := strings.CutPrefix(line, "=> "); ok {
						require.Equal(t, want, p.report(), "line %d", n+1)
					} else if line != "" && line[0] != '#' {
						require.NoError(t, p.step(strings.Fields(line)), "line %d", n+1)
						r.advance(0)
					}
				}
			})
		})
	}
}

type player struct {
	*rig
	rc       *receiver
	delivery domain.DeliveryID
}

func (p *player) step(words []string) (err error) {
	ctx, last := p.T.Context(), words[len(words)-1]
	duration, _ := time.ParseDuration(last)
	switch words[0] {
	case "respond": // A status, with a Retry-After if there is one, or a class of failure.
		a := failure(domain.ErrorClass(words[1]))
		if code, err := strconv.Atoi(words[1]); err == nil {
			a = status(code)
			a.RetryAfter = duration
		}
		p.rc.answers(a)
	case "publish":
		p.delivery = p.Send("acme", 1)[0]
	case "advance":
		p.advance(duration)
	case "deadline":
		p.setTenant("acme", domain.TenantPatch{RetryDeadlineSeconds: domain.To(int(duration.Seconds()))})
	case "max-attempts":
		p.Config.Retry.MaxAttempts, err = strconv.Atoi(last)
		p.restart()
	case "restart":
		p.restart()
	case "replay":
		_, err = p.ReplayDelivery(ctx, admin, p.delivery.String())
	case "hold", "release":
		err = p.SetHold(ctx, admin, last == "hold")
	case "resume":
		_, err = p.ResumeEndpoint(ctx, admin, p.rc.ID.String())
	default:
		err = fmt.Errorf("unknown step %q", words[0])
	}
	return err
}

func (p *player) report() string {
	var parts []string
	for _, r := range p.rc.got() {
		sent := fmt.Sprintf("#%d at %s", r.Lease.Number, r.at.Round(time.Millisecond))
		if r.Lease.Manual() {
			sent += " by " + r.Lease.Actor
		}
		parts = append(parts, sent)
	}
	d := p.Story(p.delivery)
	parts = append(parts, strings.TrimSpace(string(d.Status)+" "+string(d.FailureReason)))
	if wait := p.waiting(p.delivery).For + d.WaitedFor; wait != "" {
		parts = append(parts, "waits for "+string(wait))
	}
	if reason := p.endpoint(p.rc).PauseReason; reason != "" {
		parts = append(parts, "paused "+string(reason))
	}
	return strings.Join(parts, ", ")
}
