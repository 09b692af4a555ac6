package receiver

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"hash"
	"strconv"
	"sync"
)

// AppendSignature appends "v1,BASE64", the HMAC-SHA256 of "ID.TIMESTAMP.BODY".
// The timestamp is in Unix seconds. The body may come in pieces.
func (s Secret) AppendSignature(dst []byte, id string, timestamp int64, body ...[]byte) []byte {
	w := s.signers.get()
	defer s.signers.put(w)

	w.scratch = append(append(w.scratch[:0], id...), '.')
	w.scratch = append(strconv.AppendInt(w.scratch, timestamp, 10), '.')
	w.mac.Write(w.scratch)
	for _, piece := range body {
		w.mac.Write(piece)
	}
	w.scratch = w.mac.Sum(w.scratch[:0])
	return base64.StdEncoding.AppendEncode(append(dst, "v1,"...), w.scratch)
}

// signer is a keyed HMAC. Keying one costs six allocations; resetting it, none.
type signer struct {
	mac     hash.Hash
	scratch []byte
}

// signers reuses the signers of one key.
type signers struct {
	key  []byte
	idle sync.Pool
}

func (s *signers) get() *signer {
	if w, ok := s.idle.Get().(*signer); ok {
		w.mac.Reset()
		return w
	}
	return &signer{mac: hmac.New(sha256.New, s.key)}
}

func (s *signers) put(w *signer) { s.idle.Put(w) }
