package store

// The next chunk number is the checkpoint that belongs to no job and no item, so that it outlives them all.
const nextChunkNumber = "coalesce((SELECT CAST(value AS INTEGER) FROM checkpoints WHERE job = '' AND item = 0), 1)"

// NextChunkNumber is the number that the next chunk of any export will get.
func (s Snapshot) NextChunkNumber() (number int64, err error) {
	err = s.scan("SELECT "+nextChunkNumber, nil, &number)
	return number, err
}

// skipChunkNumbers makes sure that the next n chunk numbers are not given out.
func (tx *Tx) skipChunkNumbers(n int64) error {
	return tx.exec("REPLACE INTO checkpoints (job, item, value) VALUES ('', 0, CAST("+nextChunkNumber+" + ? AS BLOB))", n)
}

// TakeChunkNumber gives out a number that no job has had, even one that was edited or removed since.
func (tx *Tx) TakeChunkNumber() (int64, error) {
	number, err := tx.NextChunkNumber()
	if err != nil {
		return 0, err
	}
	return number, tx.skipChunkNumbers(1)
}
