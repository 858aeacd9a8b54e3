from grepseek.corpus.documents.readers.anydoc import read_odt as read_odt
