package bench

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReadingTheAnswerToAPublish(t *testing.T) {
	const taken = `{"status":202,"deliveries":[{"endpoint_id":"ep_1"}]}`
	for name, c := range map[string]struct {
		serials []int64
		status  int
		body    string
		refused []int64
		fails   bool
	}{
		"accepted":           {serials: []int64{7}, status: 202, body: taken},
		"overloaded":         {serials: []int64{7, 8}, status: 503, refused: []int64{7, 8}},
		"a batch, in part":   {serials: []int64{7, 8}, status: 200, body: `{"results":[` + taken + `,{"status":429}]}`, refused: []int64{8}},
		"an invalid item":    {serials: []int64{7, 8}, status: 200, body: `{"results":[{"status":422},{"status":429}]}`, fails: true},
		"too few deliveries": {serials: []int64{7}, status: 202, body: `{"deliveries":[]}`, fails: true},
		"unauthorised":       {serials: []int64{7}, status: 401, fails: true},
	} {
		refused, err := refusedOf(c.serials, 1, c.status, []byte(c.body))
		assert.Equal(t, c.refused, refused, name)
		assert.Equal(t, c.fails, err != nil, name)
	}
}
