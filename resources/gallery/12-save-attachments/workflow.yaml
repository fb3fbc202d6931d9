name: Save the attachments of new mails
description: |
  Files the PDFs of unread mails by sender, lists the mails in a workbook, and marks them as read. Needs a mail account.

  Add the account under Variables first. A preview shows which mails it would take, and leaves them unread.
tags: [Mail, Files]
pipeline:
  variables:
    - {name: account, type: string, label: Name of the mail account, visibility: public, required: true, value: office}
    - {name: pattern, type: string, label: Attachments like, visibility: public, required: true, value: "*.pdf"}
    - {name: folder, type: string, format: folder, label: Save them in, visibility: public, required: true, value: Attachments}
    - {name: register, type: string, format: file, label: List of the mails, visibility: public, required: true, value: Received.xlsx}
  actions:
    - label: Find the unread mails with such a file
      group: email
      name: search
      params: {account: "{{ account }}", unread: true, attachment: "{{ pattern }}"}
      destination: mails
    - label: For each mail
      group: flow
      name: forEachLoop
      onError: nextItem
      params:
        iterable: "{= mails =}"
        currentItem: mail
        itemLabel: "{{ mail.subject }} ({{ mail.id }})"
        actions:
          - label: Save its files
            group: email
            name: saveAttachments
            params:
              account: "{{ account }}"
              message: "{= mail =}"
              folder: "{{ folder }}/{{ mail.from | filename }}"
              pattern: "{{ pattern }}"
            destination: files
          - label: Add it to the list
            group: table
            name: write
            params:
              path: "{{ register }}"
              mode: append
              rows:
                - {Arrived: "{= mail.date =}", From: "{{ mail.from }}", Subject: "{{ mail.subject }}", Files: "{= files.size =}"}
          - label: Mark it as read
            group: email
            name: markRead
            params: {account: "{{ account }}", message: "{= mail =}"}
