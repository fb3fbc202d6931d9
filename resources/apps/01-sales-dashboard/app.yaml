schemaVersion: 4
name: Sales dashboard
version: 1.0.0
description: Merges a folder of monthly sales files, and shows the totals by region and by day.
workflows:
  merge: {hub: merge-months}
pages:
  - id: overview
    name: Overview
    icon: view-dashboard-outline
    runnables:
      merge:
        workflow: merge
        inputs:
          folder: "{= folder.value =}"
          report: "{= report.value =}"
        onSuccess:
          - {type: toast, message: "Saved {{ result.sales.size }} rows as {{ report.value }}."}
      latest: {workflow: merge, mode: history, trigger: load}
    components:
      - id: folder
        type: input
        layout: {x: 0, y: 0, w: 4, h: 7}
        props: {label: Folder with the monthly files, inputType: folder, default: Months}
      - id: report
        type: input
        layout: {x: 4, y: 0, w: 4, h: 7}
        props: {label: Save the workbook as, inputType: file, default: All months.xlsx}
      - id: update
        type: button
        layout: {x: 8, y: 2, w: 4, h: 5}
        props: {label: Merge the files}
        events:
          click: [{type: run, runnable: merge}]
      - id: total
        type: kpi
        layout: {x: 0, y: 8, w: 3, h: 10}
        props: {label: Total amount, value: "{= runnables.latest.outputs.total =}", format: currency}
      - id: count
        type: kpi
        layout: {x: 3, y: 8, w: 3, h: 10}
        props: {label: Sales, value: "{= runnables.latest.outputs.sales.size =}"}
      - id: progress
        type: progress
        layout: {x: 6, y: 8, w: 6, h: 10}
        props: {runnable: merge}
      - id: regions
        type: chart
        layout: {x: 0, y: 18, w: 4, h: 22}
        props:
          label: By region
          chartType: pie
          data: "{= runnables.latest.outputs.regions =}"
          xKey: Region
          series: [{key: Amount}]
      - id: days
        type: chart
        layout: {x: 4, y: 18, w: 8, h: 22}
        props:
          label: By day
          chartType: line
          data: "{= runnables.latest.outputs.sales | sort: 'Date' =}"
          xKey: Date
          series: [{key: Amount}]
      - id: sales
        type: table
        layout: {x: 0, y: 40, w: 12, h: 24}
        props:
          label: All sales
          data: "{= runnables.latest.outputs.sales =}"
          columns: [{key: Date, format: date}, {key: Region}, {key: File, header: From the file}, {key: Amount, format: currency}]
          searchable: true
          exportable: true
  - id: history
    name: History
    icon: history
    components:
      - {id: runs, type: runs, layout: {x: 0, y: 0, w: 12, h: 60}, props: {label: Latest merges}}
